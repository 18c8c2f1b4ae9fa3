# Has Hiera find, through papply's link to a release, what it finds in a plain checkout. It also notes where it looked.
require 'puppet/pops/lookup/hiera_config'
require_relative 'papply_checkout'

module Puppet::PapplyHieraPaths
  # Options that Hiera and eyaml resolve from the working directory. The datadir is one only in version 3.
  KEY_FILES = %w[pkcs7_private_key pkcs7_public_key gpg_gnupghome].freeze

  # `climbs` says that a hiera.yaml of the commit may have reached it through "..".
  Datadir = Struct.new(:path, :climbs, :files)

  class << self
    def datadirs
      @datadirs ||= {}
    end

    # A script that runs Puppet in its checkout has the repository as its working directory.
    def anchor(config, options)
      return config.map { |item| anchor(item, options) } if config.is_a?(Array)
      return config unless config.is_a?(Hash)

      config.to_h do |name, value|
        is_path = value.is_a?(String) && options.include?(name.to_s)
        [name, is_path ? Puppet::PapplyCheckout.anchor(value) : anchor(value, options)]
      end
    end
  end

  def initialize(root, file, config, owner)
    checkout = Puppet::PapplyCheckout
    # Hiera takes ".." away from the text of a path, which would lead out of the link and not up the repository.
    root = Pathname.new(checkout.past_link(root.to_s)) if root
    @papply_climbs = !file.nil? && checkout.holds?(file.to_s) && config.to_s.include?('..')
    options = is_a?(Puppet::Pops::Lookup::HieraConfigV3) ? [*KEY_FILES, 'datadir'] : KEY_FILES
    super(root, file, Puppet::PapplyHieraPaths.anchor(config, options), owner)
  end

  %i[resolve_paths expand_globs expand_mapped_paths].each do |name|
    define_method(name) do |datadir, *rest|
      super(datadir, *rest).tap do |locations|
        seen = Puppet::PapplyHieraPaths.datadirs[datadir.to_s] ||= Datadir.new(datadir.to_s, @papply_climbs, [])
        seen.files |= locations.select(&:exist?).map(&:to_s)
      end
    end
  end
end

Puppet::Pops::Lookup::HieraConfig.prepend(Puppet::PapplyHieraPaths)
