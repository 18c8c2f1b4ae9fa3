# Loaded for a plan, as a node cache that holds nothing: a route is the way to have Puppet load a plugin early.
require 'puppet/indirector/code'
require_relative '../../papply_new_files'

class Puppet::Node::PapplyPreview < Puppet::Indirector::Code
  desc 'Makes every resource no-op, even one that says noop => false.'

  Puppet::Type.prepend(Module.new do
    def noop=(_value)
      super(true)
    end
  end)

  def find(_request); end

  def save(_request); end
end
