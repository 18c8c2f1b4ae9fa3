# A catalog cache that publishes to PuppetDB only what is really applied.
require 'puppet/indirector/catalog/puppetdb'
require_relative '../../papply_hooks'

class Puppet::Resource::Catalog::Papply < Puppet::Resource::Catalog::Puppetdb
  desc 'Stores catalogs in PuppetDB, except those of no-op and read-only runs.'

  def save(request)
    super unless Puppet[:noop] || File.exist?(File.expand_path('../../../../read-only', __dir__))
  end
end
