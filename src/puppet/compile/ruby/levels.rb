# Flattens Hiera's explanation of one lookup into the levels that it tried.
module Papply
  module Levels
    OUTCOMES = { found: 'found', not_found: 'no-key', location_not_found: 'no-file' }.freeze

    module_function

    # `around` is what the nodes above this one have said.
    def of(node, around = {})
      return [] if node[:key] == 'lookup_options' || %i[interpolate sub_key].include?(node[:type])
      return [level(node, around)] if %i[path uri].include?(node[:type])

      entry = node[:name][/\AHierarchy entry "(.*)"\z/m, 1] if node[:type] == :data_provider
      around = around.merge(entry ? { name: entry } : { layer: layer_of(node) }) if node[:type] == :data_provider
      beneath = node.fetch(:branches, []).flat_map { |branch| of(branch, around) }
      entry && beneath.empty? ? [level(node, around)] : beneath
    end

    def layer_of(node)
      node[:module] ? "module #{node[:module]}" : node[:name][/\w+/].downcase
    end

    def level(node, around)
      written = node.fetch(:branches, []).find { |branch| branch[:type] == :interpolate }&.fetch(:expression)
      {
        layer: around[:layer].to_s, name: around[:name].to_s, path: node[:path] || node[:uri],
        pattern: node[:original_path] || node[:original_uri],
        outcome: OUTCOMES.fetch(node[:event], 'no-file'), value: node[:value], written: written
      }
    end

    def keys_in(file)
      data = Puppet::Util::Yaml.safe_load(File.read(file, encoding: 'BOM|UTF-8'), [Symbol])
      data.is_a?(Hash) ? data.keys.map(&:to_s) - ['lookup_options'] : []
    rescue StandardError
      # Another backend's format. It only costs a suggestion.
      []
    end

    # The files beside those that were tried which have `key`, for other machines.
    def elsewhere(key, tried)
      folders = Strays.datadirs.keys
      files = folders.flat_map { |dir| Dir.glob('**/*.{yaml,yml,eyaml,json}', base: dir).map { |name| File.join(dir, name) } }
      (files.uniq - tried).select { |file| File.file?(file) && File.binread(file).include?(key.b) && keys_in(file).include?(key) }.sort
    end
  end
end
