# Makes this process see one node as `puppet apply` on that machine would.
require_relative '../lib/puppet/papply_inner_facts'
require_relative '../lib/puppet/papply_server'
require_relative '../lib/puppet/papply_strays'

module Papply
  module Node
    class << self
      # The node's facts, while Facter is to answer with them.
      attr_accessor :facts

      def within_environment(&block)
        environment = Puppet.lookup(:current_environment)
        environment = environment.override_with(manifest: JOB[:manifest]) if JOB[:manifest]
        Puppet.override({ current_environment: environment, loaders: Puppet::Pops::Loaders.new(environment, false, false) }, &block)
      end

      def being(given)
        Puppet[:certname] = given['certname']
        node = build(given)
        trusted = Puppet::Context::TrustedInformation.new('local', given['certname'], given['trusted']['extensions'], given['trusted']['external'] || {})
        node.trusted_data = trusted.to_h
        Puppet::PapplyCheckout::FACTS[:classified] = node.classes.any?
        self.facts = node.facts.values
        Puppet.override(trusted_information: trusted) { yield node }
      end

      # For work that must not depend on the node, as when a Puppet server loads code.
      def with_own_facts
        saved = facts
        self.facts = nil
        yield
      ensure
        self.facts = saved
      end

      private

      def build(given)
        node = Puppet::Node.new(given['nodeName'] || given['certname'], environment: Puppet.lookup(:current_environment))
        classes, parameters = classification(given['classifier']).values_at('classes', 'parameters')
        node.classes = classes if classes
        node.parameters = parameters if parameters
        facts = Puppet::Node::Facts.new(node.name, { 'clientversion' => Puppet.version, 'clientnoop' => false }.merge(given['facts']))
        facts.values['clientcert'] = given['certname']
        Puppet::PapplyInnerFacts.apply(facts.values, given['overrides'] || {})
        node.fact_merge(facts)
        node.add_server_facts({})
        node
      end

      # As ../ruby/node.rb reads it in a run.
      def classification(classifier)
        return {} unless classifier

        answer = begin
          JSON.parse(classifier['answer'])
        rescue JSON::ParserError
          Puppet::Util::Yaml.safe_load(classifier['answer'], [Symbol])
        end
        answer.transform_keys(&:to_s).reject { |_, value| value == '' }
      end
    end

    # A function or a template may ask Facter itself.
    module FacterOfNode
      def value(name)
        facts = Node.facts or return super
        facts.fetch(name.to_s) { name.to_s.split('.').reduce(facts) { |found, key| found[key] if found.is_a?(Hash) } }
      end

      Facter.singleton_class.prepend(self)
    end
  end
end
