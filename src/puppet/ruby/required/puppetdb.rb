# Points the PuppetDB plugins at papply's puppetdb.conf, since they look only in confdir.
return unless Papply::Workspace.exist?('puppetdb.conf')

Papply::Patch.required "give PuppetDB's plugins the server's address" do
  require 'puppet/util/puppetdb'
  calls Puppet::Util::Puppetdb::Config.singleton_class, load: 1

  override Puppet::Util::Puppetdb.singleton_class do
    def config
      @papply_config ||= Puppet::Util::Puppetdb::Config.load(Papply::Workspace.path('puppetdb.conf'))
    end
  end
end
