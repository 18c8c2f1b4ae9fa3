# A facts cache that sends facts to PuppetDB and never reads them back, so that they are always fresh.
# It loads first, so it also points the PuppetDB plugins at papply's puppetdb.conf: they look only in confdir.
require 'puppet/indirector/facts/puppetdb_apply'

class Puppet::Node::Facts::Papply < Puppet::Node::Facts::PuppetdbApply
  desc 'Stores facts in PuppetDB, unless papply has made the run read-only.'

  WORK = File.expand_path('../../../..', __dir__)

  config = File.join(WORK, 'puppetdb.conf')
  Puppet::Util::Puppetdb.instance_variable_set(:@config, Puppet::Util::Puppetdb::Config.load(config)) if File.exist?(config)

  def save(request)
    super unless File.exist?(File.join(WORK, 'read-only'))
  end
end
