# Has Hiera find, through papply's link to a release, what it finds in a plain checkout.
require_relative '../checkout'

module Papply
  module HieraPaths
    # Options that Hiera and eyaml resolve from the working directory. The datadir is one only in version 3.
    KEY_FILES = %w[pkcs7_private_key pkcs7_public_key gpg_gnupghome].freeze

    # A script that runs Puppet in its checkout has the repository as its working directory.
    def self.anchor(config, options)
      return config.map { |item| anchor(item, options) } if config.is_a?(Array)
      return config unless config.is_a?(Hash)

      config.to_h do |name, value|
        is_path = value.is_a?(String) && options.include?(name.to_s)
        [name, is_path ? Checkout.anchor(value) : anchor(value, options)]
      end
    end

    Patch.required "find the commit's Hiera data" do
      require 'puppet/pops/lookup/hiera_config'
      calls Puppet::Pops::Lookup::HieraConfigV5, version: 0

      override Puppet::Pops::Lookup::HieraConfig do
        def initialize(root, file, config, *rest)
          # Hiera takes ".." away from the text of a path, which would lead out of the link and not up the repository.
          root = Pathname.new(Checkout.past_link(root.to_s)) if root
          options = version == 3 ? [*KEY_FILES, 'datadir'] : KEY_FILES
          super(root, file, HieraPaths.anchor(config, options), *rest)
        end
      end
    end
  end
end
