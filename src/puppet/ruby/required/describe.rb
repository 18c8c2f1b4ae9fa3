# Loaded ahead of `puppet apply`. That goes its usual way up to the compile, and there writes down the node and ends.
ENV['RUBYOPT'] = ENV.delete('PAPPLY_INTERNAL_RUBYOPT') if ENV.key?('PAPPLY_INTERNAL_RUBYOPT')
require 'puppet'
require_relative '../patch'
require_relative '../workspace'

module Papply::Describe
  def self.plain(value)
    case value
    when Hash then value.to_h { |name, each| [plain(name.to_s), plain(each)] }
    when Array then value.map { |each| plain(each) }
    when Float then value.finite? ? value : value.to_s
    when Integer, true, false, nil then value
    else value.to_s.dup.force_encoding('UTF-8').scrub
    end
  end

  Papply::Patch.required 'gather the facts' do
    require 'puppet/parser/compiler'
    calls Puppet::Node, name: 0, facts: 0, trusted_data: 0

    override Puppet::Settings do
      # Puppet would make its folders, and correct their owners and modes.
      def use(*) end
    end

    override Puppet::Parser::Compiler.singleton_class do
      def compile(node, *)
        trusted = node.trusted_data.slice('extensions', 'external')
        seen = { certname: Puppet[:certname], nodeName: node.name, facts: node.facts.values, trusted: trusted }
        File.write(Papply::Workspace.path('node.json'), JSON.generate(Papply::Describe.plain(seen), max_nesting: false))
        exit
      end
    end
  end
end
