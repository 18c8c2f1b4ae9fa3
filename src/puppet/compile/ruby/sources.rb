# Asks Puppet's file server what a resource's `source` gives, as far as that comes with the code.
require 'puppet/file_serving/configuration'
require 'puppet/file_serving/metadata'

module Papply
  class Sources
    # With others, such as a package's, Puppet may never read it.
    MUST_EXIST = %w[File Concat_fragment].freeze
    Metadata = Puppet::FileServing::Metadata
    # This checksum reads no file.
    QUICK = { checksum_type: 'mtime', source_permissions: :use }.freeze

    class << self
      # The user's own copy of the repository.
      attr_accessor :working_copy

      # What the file server lists in a folder. It is the same for each node.
      def listing(folder, options)
        Preload.noted << ['listing', folder, options]
        (@listings ||= {})[[folder, options]] ||=
          Metadata.indirection.search(folder, **options.transform_keys(&:to_sym), **QUICK, recurse: true)
      end

      def path_of(file)
        Values.text(file[:path] || file.title).sub(%r{(?<=.)/+\z}, '')
      end

      # Where this side has a folder that fileserver.conf names in the working copy, or in a machine's release.
      def on_this_side(path)
        below = path[%r{/papply/environments/\w+(/.*|\z)}, 1]
        return Checkout::ENVIRONMENT + below if below
        return path unless working_copy && Checkout.within?(working_copy, Checkout.real(path))

        Checkout::TOP + Checkout.real(path).delete_prefix(working_copy)
      end
    end

    Patch.required 'find the files behind a source' do
      calls Puppet::FileServing::Configuration, find_mount: 2
      calls Puppet::FileServing::Mount::File, path: 0
      override Puppet::FileServing::Mount::File do
        def path=(path)
          super(Sources.on_this_side(path))
        end
      end
      Puppet[:default_file_terminus] = :file_server
    end

    # By their paths below the source, where a lone file has "". Nil if they do not come with the code.
    attr_reader :files
    # Why a run would fail, if it would.
    attr_reader :fault

    # `managed` has the path of each File in the catalog.
    def initialize(resource, managed)
      @resource = resource
      @managed = managed
      @sources = [resource[:source]].flatten.compact.map { |each| each.is_a?(Values::Sensitive) ? each.unwrap : each }
      @files = serve unless @sources.empty? || resource[:ensure].to_s == 'absent'
    rescue Errno::ENOENT
      gap 'follows a symlink to a file that only the machine can have'
    rescue Puppet::Error, ArgumentError, SystemCallError => e
      fail_with "has a source that cannot be served: #{e.message}"
    end

    private

    def serve
      here = @sources.select { |source| with_code?(source) }
      found = here.to_h { |source| [source, find(source)] }.compact
      fail_with "has a source that does not exist: #{@sources.join(', ')}" if found.empty? && here == @sources
      return if found.empty?

      gap 'tries a source outside the code first' unless (@sources.take_while { |each| !found[each] } - here).empty?
      entries(found.values).transform_values { |entry| describe(entry) }
    end

    # No other machine is asked, and no file of this one is read.
    def with_code?(source)
      return false unless source.is_a?(String) && !Placeholders.one?(source)

      server, mount = source.match(%r{\Apuppet:(?://([^/]*))?/+([^/]+)})&.captures
      path = source.sub(%r{\Afile:(//)?}, '')
      return path.start_with?('/') && Checkout.named_inside?(path) unless mount
      return true if server.to_s.empty? && mount_with_code?(mount)

      Gaps.noted << "The files behind puppet://#{server}/#{mount} were not compared, since no mount leads into the code."
      false
    end

    def mount_with_code?(name)
      mount = Puppet::FileServing::Configuration.configuration.find_mount(name, environment)
      mount.is_a?(Puppet::FileServing::Mount::File) ? Checkout.named_inside?(mount.path) : !mount.nil?
    end

    def find(source)
      Metadata.indirection.find(source.sub(%r{/+\z}, ''), environment: environment, links: links, **QUICK)
    end

    def entries(tops)
      first = tops.first
      return { '' => first } unless first.ftype == 'directory'
      return {} unless file? && %w[true remote].include?(@resource[:recurse].to_s)

      folders = @resource[:sourceselect].to_s == 'all' ? tops : [first]
      return {} unless folders.all? { |top| top.ftype == 'directory' }

      listed = folders.flat_map { |top| Sources.listing(top.full_path, listing_options).drop(1) }
      not_managed_apart(listed.uniq(&:relative_path)).to_h { |entry| [Values.text(entry.relative_path), entry] }
    end

    def listing_options
      given = %w[ignore recurselimit max_files].to_h { |name| [name, Values.plain(@resource[name])] }
      { 'links' => links, **given.reject { |name, _| @resource[name].nil? || Deferreds.within(@resource[name]).any? } }
    end

    def not_managed_apart(entries)
      folder = Sources.path_of(@resource)
      paths = entries.to_h { |entry| [File.join(folder, entry.relative_path), entry] }
      paths.values_at(*Puppet::Type.type(:file).remove_less_specific_files(paths.keys, folder, @managed, &:itself))
    end

    def describe(entry)
      path = entry.full_path
      mode = format('%04o', entry.mode.anybits?(0o100) ? 0o755 : 0o644) if copies_mode?(entry)
      return { kind: entry.ftype, path: path, target: entry.destination, mode: mode } unless leaves_code?(entry)

      gap 'follows a symlink to a file that only the machine can have'
      { kind: 'link', path: path, target: Checkout.real(path), mode: nil }
    end

    # Git keeps only whether a file can be run.
    def copies_mode?(entry)
      entry.ftype == 'file' && @resource[:source_permissions].to_s == 'use' && !@resource[:mode]
    end

    def leaves_code?(entry)
      links == 'follow' && !Checkout.holds?(entry.full_path) && Checkout.named_inside?(entry.full_path)
    end

    def links
      file? && @resource[:links].to_s != 'follow' ? 'manage' : 'follow'
    end

    def file?
      @resource.type == 'File'
    end

    def environment
      Puppet.lookup(:current_environment)
    end

    def gap(text)
      Gaps.noted << "A #{@resource.type} resource in #{@resource.file || 'the code'} #{text}."
    end

    # An exported resource fails only the machines that collect it.
    def fail_with(text)
      return if !MUST_EXIST.include?(@resource.type) || @resource.exported?

      @fault = "#{@resource.ref} #{text}"
      modules = @sources.filter_map { |source| source.to_s[%r{\Apuppet:/+modules/(\w+)}, 1] }
      raise Cause::MissingModule, @fault unless modules.all? { |name| Cause.module?(name) }
    end
  end
end
