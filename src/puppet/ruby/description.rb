# Writes down a node as its compile begins with it. See contract/node.ts.
require_relative 'workspace'

module Papply
  module Description
    def self.of(node)
      trusted = node.trusted_data.slice('extensions', 'external')
      names = { certname: Puppet[:certname], nodeName: node.name }
      plain({ **names, facts: node.facts.values, trusted: trusted, serverFacts: ServerFacts.known })
    end

    def self.write(description)
      File.write(Papply::Workspace.path('node.json'), JSON.generate(description, max_nesting: false))
    end

    def self.plain(value)
      case value
      when Hash then value.to_h { |name, each| [plain(name.to_s), plain(each)] }
      when Array then value.map { |each| plain(each) }
      when Float then value.finite? ? value : value.to_s
      when Integer, true, false, nil then value
      else value.to_s.dup.force_encoding('UTF-8').scrub
      end
    end
  end
end
