# Loaded ahead of `puppet apply`. That goes its usual way up to the compile, and there writes down the node and ends.
ENV['RUBYOPT'] = ENV.delete('PAPPLY_INTERNAL_RUBYOPT') if ENV.key?('PAPPLY_INTERNAL_RUBYOPT')
require 'puppet'
require_relative '../description'
require_relative '../patch'

Papply::Patch.required 'gather the facts' do
  require 'puppet/parser/compiler'
  calls Puppet::Node, name: 0, facts: 0, trusted_data: 0

  override Puppet::Settings do
    # Puppet would make its folders, and correct their owners and modes.
    def use(*) end
  end

  override Puppet::Parser::Compiler.singleton_class do
    def compile(node, *)
      Papply::Description.write(Papply::Description.of(node))
      exit
    end
  end
end
