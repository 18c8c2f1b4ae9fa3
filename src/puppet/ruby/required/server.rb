# Supplies $server_facts and the variables that a server sets, as far as they have a true value here.
module Papply::ServerFacts
  PURPOSE = 'fill in $server_facts'.freeze
  ADDRESSES = %w[servername serverip serverip6].freeze

  # Puppet warns of an unknown variable, but gives undef for a missing key silently.
  module NamesWhatIsMissing
    def fetch(name, *)
      if ADDRESSES.include?(name) && !key?(name)
        message = "$server_facts['#{name}'] is undef, since there is no server. To give it a value, set a fact of that name."
        Puppet.warn_once('undefined_variables', message, message, :default, :default)
      end
      super
    end
  end

  class << self
    # Those of another machine, while this Puppet compiles for it.
    attr_writer :known

    def known
      return @known if @known

      implementation = Puppet.implementation if Puppet.respond_to?(:implementation)
      { 'serverversion' => Puppet.version, 'serverimplementation' => implementation, 'servername' => former_server }.compact
    end

    # They are only defaults for the top scope, since a site that never had a server may assign these names itself.
    def supply(scope, variables)
      variables.each { |name, value| scope.compiler.qualified_variables[name] = value }
      Papply::Patch.required PURPOSE do
        override scope.effective_symtable(false).singleton_class do
          define_method(:[]) { |name| variables.key?(name) && !bound?(name) ? variables[name] : super(name) }
          define_method(:include?) { |name| super(name) || variables.key?(name) }
          define_method(:add_entries_to) { |*arguments| super(arguments.fetch(0, {}).merge!(variables), *arguments.drop(1)) }
        end
      end
    end

    private

    def former_server
      Puppet[:server_list].first&.first || (Puppet[:server] if Puppet.settings.set_by_config?(:server))
    end
  end

  Papply::Patch.required PURPOSE do
    require 'puppet/parser/compiler'
    require 'puppet/parser/scope'
    calls Puppet::Parser::Scope, bound?: 1, '[]': 1, compiler: 0, effective_symtable: 1
    calls Puppet::Parser::Scope::LocalScope, bound?: 1
    calls Puppet::Parser::Compiler, qualified_variables: 0
    calls Puppet::Settings, set_by_config?: 1
    calls Puppet.singleton_class, warn_once: 5

    override Puppet::Parser::Scope do
      # Puppet calls this on the top scope, once that has the facts and the classifier's parameters.
      def set_server_facts(facts, *rest)
        known = Papply::ServerFacts.known
        own = (ADDRESSES | known.keys).select { |name| bound?(name) }.to_h { |name| [name, self[name]] }
        supplied = known.reject { |name, _| own.key?(name) }
        Papply::ServerFacts.supply(self, supplied)
        super(supplied.merge(own, facts).extend(NamesWhatIsMissing), *rest)
      end
    end
  end
end
