# Notes each value that becomes Sensitive, and each that eyaml decrypts. The code gets them unchanged.
require_relative '../secrets'

Papply::Patch.required 'keep Sensitive values secret' do
  calls Puppet::Pops::Types::PSensitiveType::Sensitive, unwrap: 0
  override Puppet::Pops::Types::PSensitiveType::Sensitive do
    def initialize(value, *)
      Papply::Secrets.note(value)
      super
    end
  end
end

# The stand-in for eyaml decrypts nothing.
return if Papply::Workspace.exist?('eyaml')

purpose = "keep eyaml's values secret"
eyaml_patch = nil
watch_eyaml = lambda do
  eyaml_patch ||= Papply::Patch.required purpose do
    override Hiera::Backend::Eyaml::Parser::EncToken do
      # Hiera goes on to fill in any %{variable}.
      def to_plain_text(*)
        super.tap { |text| Papply::Secrets.note(text.b.split(/%\{.*?\}/)) }
      end
    end
  end
end

# eyaml is slow to load, so its patch waits until Puppet asks for it.
Papply::Patch.required purpose do
  require 'puppet/feature/hiera_eyaml'
  override Puppet.features.singleton_class do
    define_method(:hiera_eyaml?) { |*arguments| super(*arguments).tap { |found| watch_eyaml.call if found } }
  end

  override Puppet::Pops::Lookup::V3BackendFunctionProvider do
    def data_dig(*)
      Puppet.features.hiera_eyaml? if options['backend'] == 'eyaml'
      super
    end
  end
end
