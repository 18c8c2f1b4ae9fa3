# The question "entry": what other machines may know of a node.
require_relative '../entry'
require_relative '../node-list'
require_relative 'placeholders'

module Papply
  def self.entry_of(catalog)
    Entry.new(catalog, NodeList::JOB[:kept]) { |value| Placeholders.one?(value) }.to_h(NodeList.asks)
  end

  QUESTIONS['entry'] = lambda do |node, arguments|
    Placeholders.salt = arguments['salt']
    entry_of(Puppet::Parser::Compiler.compile(node)).merge(usesSecrets: Placeholders.used?)
  end
end
