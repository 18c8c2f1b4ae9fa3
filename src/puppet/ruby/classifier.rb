# Reads a classifier's answer as Puppet's exec terminus does.
require 'json'
require 'puppet/util/yaml'

module Papply
  module Classifier
    # Gives the node the classes and parameters in `text`.
    def self.classify(node, text)
      answer = parse(text).transform_keys(&:to_s).reject { |_, value| value == '' }
      node.parameters = answer['parameters'] if answer['parameters']
      node.classes = answer['classes'] if answer['classes']
    end

    def self.parse(text)
      JSON.parse(text)
    rescue JSON::ParserError
      Puppet::Util::Yaml.safe_load(text, [Symbol])
    end
  end
end
