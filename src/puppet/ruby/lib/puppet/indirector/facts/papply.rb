# A facts cache that sends facts to PuppetDB and never reads them back, so that they are always fresh.
require 'puppet/indirector/facts/puppetdb_apply'
require_relative '../../../../workspace'

class Puppet::Node::Facts::Papply < Puppet::Node::Facts::PuppetdbApply
  desc 'Stores facts in PuppetDB, unless papply has made the run read-only.'

  def save(request)
    super unless Papply::Workspace.exist?('read-only')
  end
end
