# Makes this process see one node as `puppet apply` on that machine would.
require_relative '../classifier'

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

      def with_node(given)
        Puppet[:certname] = given['certname']
        node = build(given)
        trusted = Puppet::Context::TrustedInformation.new('local', given['certname'], given['trusted']['extensions'], given['trusted']['external'] || {})
        node.trusted_data = trusted.to_h
        Checkout::INFO[:classified] = node.classes.any?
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
        Classifier.classify(node, given['classifier']['answer']) if given['classifier']
        facts = Puppet::Node::Facts.new(node.name, { 'clientversion' => Puppet.version, 'clientnoop' => false }.merge(given['facts']))
        facts.values['clientcert'] = given['certname']
        InnerFacts.apply(facts.values, given['overrides'] || {})
        node.fact_merge(facts)
        node.add_server_facts({})
        node
      end
    end

    Patch.required "compile with another machine's facts" do
      # A function or a template may ask Facter itself.
      override Facter.singleton_class do
        def value(name, *)
          facts = Node.facts or return super
          facts.fetch(name.to_s) { name.to_s.split('.').reduce(facts) { |found, key| found[key] if found.is_a?(Hash) } }
        end
      end

      override Puppet::Pops::Loader::ModuleLoaders::AbstractPathBasedModuleLoader do
        def find(*)
          Node.with_own_facts { super }
        end
      end

      override Puppet::Util::Autoload.singleton_class do
        def load_file(*)
          Node.with_own_facts { super }
        end
      end
    end
  end
end
