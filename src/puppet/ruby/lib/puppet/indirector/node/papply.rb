# A node terminus that hands Puppet the answer that papply got from the classifier, so that it is asked only once.
require 'puppet/indirector/code'
require_relative '../../../../classifier'
require_relative '../../../../workspace'

class Puppet::Node::Papply < Puppet::Indirector::Code
  desc "Reads the classifier's answer that papply saved for this run."

  def find(request)
    Puppet::Node.new(request.key).tap do |node|
      Papply::Classifier.classify(node, Papply::Workspace.read('node.yaml'))
      # papply has settled the environment, and a flag or a pin may have overruled the classifier.
      node.environment = Puppet[:environment]
      node.fact_merge(request.options[:facts])
    end
  end
end
