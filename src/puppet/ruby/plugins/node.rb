# A node terminus that hands Puppet the answer that papply got from the classifier, so that it is asked only once.
require 'json'
require 'puppet/indirector/node/exec'

class Puppet::Node::Papply < Puppet::Node::Exec
  desc "Reads the classifier's answer that papply saved for this run."

  def command
    [File.expand_path('../../../../node.yaml', __dir__)]
  end

  private

  def execute(command, _options)
    File.read(command.first, encoding: 'UTF-8')
  end

  # papply has settled the environment, and a flag or a pin may have overruled the classifier.
  def translate(name, output)
    answer = begin
      JSON.parse(output).transform_keys(&:to_sym)
    rescue JSON::ParserError
      super
    end
    answer.merge(environment: Puppet[:environment]).reject { |_, value| value == '' }
  end
end
