# Leaves papply what `nodes update` needs of this machine, and what its catalog asked of the node list.
return unless Papply::Workspace.exist?('node-list.json')

require_relative '../description'
require_relative '../node-list'

module Papply
  # It only saves `nodes update` a compile, so no run fails for it.
  def self.digest_of(catalog)
    Entry.new(catalog, NodeList::JOB[:kept]).to_h(NodeList.asks)[:digest]
  rescue StandardError => e
    Puppet.debug("papply has no digest of the exports: #{e.class}")
    nil
  end

  def self.exported_types(catalog)
    NodeList::JOB[:queries] ? catalog.resources.select(&:exported?).map(&:type).uniq.sort : []
  end

  # The numbers that JavaScript could change, each with its path.
  def self.exact_numbers(value, path = [])
    case value
    when Hash then value.flat_map { |key, part| exact_numbers(part, [*path, key]) }
    when Array then value.each_with_index.flat_map { |part, index| exact_numbers(part, [*path, index]) }
    else Array(Entry.exact(value)).map { |json| [path, json] }
    end
  end

  Patch.required 'note the facts for the node list' do
    require 'puppet/parser/compiler'
    calls Puppet::Node, name: 0, facts: 0, trusted_data: 0
    calls Puppet::Resource, key_attributes: 0, sensitive_parameters: 0, builtin_type?: 0

    override Puppet::Parser::Compiler.singleton_class do
      # The facts count even if the compile fails, as it may until the list is filled.
      def compile(*arguments)
        description = Description.of(arguments.first)
        description['exact'] = Papply.exact_numbers(description['facts'])
        super.tap do |catalog|
          description.update('digest' => Papply.digest_of(catalog), 'exportedTypes' => Papply.exported_types(catalog))
        end
      ensure
        Description.write(description.merge('asks' => NodeList.asks).compact) if description
      end
    end
  end
end
