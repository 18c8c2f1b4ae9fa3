# Loaded ahead of `puppet apply`. That goes its usual way up to the compile, and there writes down the node and ends.
ENV['RUBYOPT'] = ENV.delete('PAPPLY_INTERNAL_RUBYOPT') if ENV.key?('PAPPLY_INTERNAL_RUBYOPT')
require 'json'
require 'puppet'
require 'puppet/parser/compiler'

module Puppet::PapplyDescribe
  # Puppet would make its folders, and mend their owners and modes.
  module LeavesFoldersAlone
    def use(*) end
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

  def compile(node, *)
    trusted = node.trusted_data.slice('extensions', 'external')
    seen = { certname: Puppet[:certname], nodeName: node.name, facts: node.facts.values, trusted: trusted }
    File.write(File.join(__dir__, 'seen.json'), JSON.generate(Puppet::PapplyDescribe.plain(seen), max_nesting: false))
    exit
  end

  Puppet::Settings.prepend(LeavesFoldersAlone)
  Puppet::Parser::Compiler.singleton_class.prepend(self)
end
