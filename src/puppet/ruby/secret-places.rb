# Remembers which resources have put a secret on this machine, and into which file. The secret is still there when a
# commit takes it out of the code, and would show as an old value.
require 'json'
require_relative 'secrets'

module Papply
  module SecretPlaces
    FILE = File.join(Puppet[:statedir], 'papply_secrets.json')

    class << self
      # The parameters of a resource whose old values may be secret.
      def parameters_of(resource)
        return [] if places.empty?
        return (paths_of(resource) & paths).any? ? [:content] : [] if resource.type == :file

        # One that is new here may be an old one under another title.
        path = path_of(resource) unless Puppet::Util::Storage.cache(resource).key?(:checked)
        alike = path ? places.values.select { |place| place['path'] == path } : []
        [*alike, places[name_of(resource)]].compact.flat_map { |place| place['parameters'] }.map(&:to_sym)
      end

      def set(resource, parameters)
        return if resource.type == :exec || (resource.type == :file && (parameters & %i[content source]).empty?)

        place = { 'path' => path_of(resource), 'parameters' => parameters.map(&:to_s).sort } if parameters.any?
        save(places.merge(name_of(resource) => place).compact) unless places[name_of(resource)] == place
      end

      # For a file that has been written anew, or removed.
      def forget(file)
        path = path_of(file)
        save(places.reject { |_, place| place['path'] == path }) if paths.include?(path)
      end

      private

      def places
        @places ||= File.exist?(FILE) ? JSON.parse(File.read(FILE, encoding: 'UTF-8')) : {}
      rescue JSON::ParserError
        Puppet.warning("#{FILE} is damaged, and is rebuilt. An old password may show in this run.")
        @places = {}
      end

      def paths
        @paths ||= places.values.filter_map { |place| place['path'] }.uniq
      end

      def save(changed)
        @places = changed
        @paths = nil
        Puppet::FileSystem.replace_file(FILE, 0o600) { |file| file.write(JSON.generate(changed)) }
      rescue SystemCallError => e
        Puppet.warn_once(:papply, FILE, "papply could not write #{FILE}: #{e.message}")
      end

      def name_of(resource)
        storable(Secrets.unique_name(resource.ref))
      end

      # The file that a resource writes to, as file, file_line, ini_setting, mount and augeas name it.
      def path_of(resource)
        named = %i[path target incl].map { |name| resource.parameter(name)&.value }
        path = named.grep(String).find { |each| each.start_with?('/') }
        path && storable(Secrets.hide(path))
      end

      # A copy of such a file has the secret too.
      def paths_of(file)
        [path_of(file), *Array(file[:source]).map { |source| source.to_s.sub(%r{\Afile:(//)?}, '') }]
      end

      def storable(text)
        text.dup.force_encoding('UTF-8').scrub
      end
    end
  end
end
