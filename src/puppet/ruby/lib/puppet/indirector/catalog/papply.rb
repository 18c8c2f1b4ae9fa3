# A catalog cache that publishes to PuppetDB only what is really applied.
require_relative '../../../../workspace'
begin
  require 'puppet/indirector/catalog/puppetdb'
rescue LoadError
  File.write(Papply::Workspace.path('no-puppetdb-plugins'), '')
  exit 1
end
require_relative '../../../../load'
require_relative '../../../../secrets'

class Puppet::Resource::Catalog::Papply < Puppet::Resource::Catalog::Puppetdb
  desc 'Stores catalogs in PuppetDB, except those of no-op and read-only runs.'

  def save(request)
    super unless Puppet[:noop] || Papply::Workspace.exist?('read-only')
  end

  # PuppetDB gets no secret, but for those that the code exports for other machines.
  def munge_catalog(*)
    super.tap { |munged| papply_mask([munged].flatten.first) if Papply::Secrets.any? }
  end

  def papply_mask(catalog)
    name_of = ->(resource) { "#{resource['type']}[#{resource['title']}]" }
    exported, own = catalog['resources'].partition { |resource| resource['exported'] }
    own.each do |resource|
      resource.update('parameters' => Papply::Secrets.hide(resource['parameters']), 'tags' => Papply::Secrets.hide_tags(resource['tags']))
    end
    kept = exported.map(&name_of).to_set
    ends = catalog['edges'].flat_map { |edge| edge.values_at('source', 'target') }
    (own + ends).uniq(&:object_id).reject { |each| kept.include?(name_of.call(each)) }.each do |each|
      each['title'] = Papply::Secrets.unique_title(name_of.call(each))
    end
    catalog['tags'] &&= Papply::Secrets.hide_tags(catalog['tags'])
  end
end
