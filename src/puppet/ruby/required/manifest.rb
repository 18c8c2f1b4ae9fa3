# Fails the compile of an environment that has no manifest. Puppet would apply an empty catalog and call that a success.
require_relative '../checkout'

Papply::Patch.required 'check that there is a manifest' do
  require 'puppet/parser/compiler'
  calls Puppet::Parser::Compiler, environment: 0
  calls Puppet::Node::Environment, manifest: 0

  override Puppet::Parser::Compiler do
    def compile(*)
      return super if Papply::Checkout::INFO[:classified] || Papply::Checkout.manifests(environment).any?

      raise Puppet::Error,
            "There is no .pp file at #{environment.manifest}, which is the manifest. #{Papply::Checkout::PATH_HINT}"
    end
  end
end
