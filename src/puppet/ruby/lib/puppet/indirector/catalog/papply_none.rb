# Stands in for no catalog cache at all. Naming a cache is the way to have Puppet load a plugin before it applies.
require 'puppet/indirector/code'
require_relative '../../../../load'

class Puppet::Resource::Catalog::PapplyNone < Puppet::Indirector::Code
  desc 'Holds no catalog.'

  # Turning the cache off keeps Puppet from logging that it caches the catalog.
  def find(_request)
    indirection.cache_class = nil
  end

  def save(_request); end
end
