# Makes this process see one node as `puppet apply` on that machine would.
require_relative '../classifier'

module Papply
  module Node
    # What Facter.fact gives.
    Fact = Struct.new(:name, :value) do
      def to_s
        value.to_s
      end
    end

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
        ServerFacts.known = given['serverFacts']
        node = build(given)
        trusted = Puppet::Context::TrustedInformation.new('local', given['certname'], given['trusted']['extensions'], given['trusted']['external'] || {})
        node.trusted_data = trusted.to_h
        Checkout::INFO[:classified] = node.classes.any?
        self.facts = node.facts.values
        LegacyFacts.watch(facts, given['environment'])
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

      # As Facter takes a name: in any case, and with dots that lead into a hash or a list.
      def fact(query)
        name = query.to_s
        name = name.downcase unless facts.key?(name.split('.').first)
        facts.key?(name) ? facts[name] : name.split('.').reduce(facts) { |whole, key| part(whole, key) }
      end

      private

      def part(whole, key)
        return whole[key] if whole.is_a?(Hash)

        whole[key.to_i] if whole.is_a?(Array) && key.match?(/\A\d+\z/)
      end

      # It changes no value, so a machine cannot get round a pinned fact with it.
      def restore_number(facts, (*above, last), json)
        whole = above.empty? ? facts : facts.dig(*above)
        number = JSON.parse(json)
        whole[last] = number if [whole[last], number].all?(Numeric) && (whole[last].to_f - number.to_f).zero?
      end

      def build(given)
        given['exact']&.each { |path, json| restore_number(given['facts'], path, json) }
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
          Node.facts ? Node.fact(name) : super
        end

        # Facter[name] calls this.
        def fact(name, *)
          return super unless Node.facts

          value = Node.fact(name)
          Fact.new(name.to_s, value) unless value.nil?
        end

        def to_hash(*)
          Node.facts ? {}.merge(Node.facts) : super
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
