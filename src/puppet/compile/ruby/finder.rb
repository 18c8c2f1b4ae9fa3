# Finds the resources that someone means by a reference, a path or a bare title.
module Papply
  class Finder
    # `by` says why it counts: as its `title`, its `path`, or a `folder` that it recurses into.
    Match = Struct.new(:resource, :by, :source)
    WHOLE_FILES = %w[File Concat_file].freeze
    # For these, `path` is where to look for programs, and `target` is not a file that they write.
    NOT_ABOUT_PATH = %w[Class Exec Service Concat_fragment].freeze

    def initialize(catalog)
      @catalog = catalog
      @resources = catalog.resources
    end

    def find(type, title)
      named = @catalog.resource(type, title) if type
      return [Match.new(named, 'title')] if named
      return at_path(File.expand_path(title.squeeze('/'))) if title.start_with?('/') && [nil, 'File'].include?(type)

      type ? [] : @resources.select { |resource| resource.title.to_s.casecmp?(title) }.map { |resource| Match.new(resource, 'title') }
    end

    # The files that a resource says it is about.
    def paths_of(resource)
      return [] if NOT_ABOUT_PATH.include?(resource.type)

      edits = resource.builtin_type? && resource.type != 'File' ? [resource[:target], resource[:incl]] : []
      names = [resource[:path] || resource.title, *edits].grep(String)
      names.select { |name| name.start_with?('/') }.map { |name| File.expand_path(name.squeeze('/')) }
    end

    private

    def at_path(path)
      found = @resources.select { |resource| paths_of(resource).include?(path) || resource.title == path }
      found = found.reject { |resource| resource.type == 'Concat_fragment' }
      # A defined type is in the chain of what it declares.
      found -= found.flat_map { |resource| @catalog.upstream_from_vertex(resource).keys }
      whole, others = found.partition { |resource| WHOLE_FILES.include?(resource.type) }
      matches = (whole + others).map { |resource| Match.new(resource, resource.title == path ? 'title' : 'path') }
      whole.empty? ? [inside_folder(path), *matches].compact : matches
    end

    # Puppet leaves a file to the nearest folder that it manages, whether or not that one recurses.
    def inside_folder(path)
      folders = @resources.select { |resource| resource.type == 'File' }.to_h { |resource| [paths_of(resource).first, resource] }
      top = Pathname.new(path).ascend.map(&:to_s).find { |dir| folders.key?(dir) } or return
      folder = folders[top]
      rest = path.delete_prefix(top).split('/').reject(&:empty?)
      return if !reaches?(folder, rest)

      sources = Sources.new(folder, []).files
      source = sources&.dig(rest.join('/'), :path)
      Match.new(folder, 'folder', source) unless folder[:recurse].to_s == 'remote' && sources && !source && folder[:purge].to_s != 'true'
    end

    def reaches?(folder, names)
      return false if !%w[true remote inf].include?(folder[:recurse].to_s) || names.size > (folder[:recurselimit] || names.size).to_i

      [folder[:ignore]].flatten.compact.product(names).none? { |pattern, name| File.fnmatch?(pattern, name) }
    end
  end
end
