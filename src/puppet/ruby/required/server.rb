# Supplies $server_facts and the variables that a server sets, as far as they have a true value here.
require 'puppet/parser/scope'

module Puppet::PapplyServer
  ADDRESSES = %w[servername serverip serverip6].freeze

  # Puppet warns of an unknown variable, but gives undef for a missing key without a word.
  module NamesWhatIsMissing
    def fetch(name, *)
      if ADDRESSES.include?(name) && !key?(name)
        message = "$server_facts['#{name}'] is undef, since there is no server. To give it a value, set a fact of that name."
        Puppet.warn_once('undefined_variables', message, message, :default, :default)
      end
      super
    end
  end

  # Puppet calls this on the top scope, once that has the facts and the classifier's parameters.
  def set_server_facts(facts)
    known = papply_known
    own = (ADDRESSES | known.keys).select { |name| bound?(name) }.to_h { |name| [name, self[name]] }
    supplied = known.reject { |name, _| own.key?(name) }
    papply_underlay(supplied)
    super(supplied.merge(own, facts).extend(NamesWhatIsMissing))
  end

  private

  def papply_known
    implementation = Puppet.implementation if Puppet.respond_to?(:implementation)
    { 'serverversion' => Puppet.version, 'serverimplementation' => implementation, 'servername' => papply_former_server }.compact
  end

  def papply_former_server
    Puppet[:server_list].first&.first || (Puppet[:server] if Puppet.settings.set_by_config?(:server))
  end

  # They lie beneath the top scope, since a site that never had a server may assign these names itself.
  def papply_underlay(variables)
    beneath = Puppet::Parser::Scope::LocalScope.new
    variables.each { |name, value| beneath[name] = compiler.qualified_variables[name] = value }
    @symtable.instance_variable_set(:@parent, beneath)
  end

  Puppet::Parser::Scope.prepend(self)
end
