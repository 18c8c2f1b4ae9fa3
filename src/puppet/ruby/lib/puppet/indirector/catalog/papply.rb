# A catalog cache that publishes to PuppetDB only what is really applied.
require 'puppet/indirector/catalog/puppetdb'
require_relative '../../../../load'

class Puppet::Resource::Catalog::Papply < Puppet::Resource::Catalog::Puppetdb
  desc 'Stores catalogs in PuppetDB, except those of no-op and read-only runs.'

  def save(request)
    super unless Puppet[:noop] || Papply::Workspace.exist?('read-only')
  end
end
