# What this machine has already done with no source of exported resources. It is kept beside Puppet's state.
require 'json'
require_relative 'secrets'

module Papply
  class Uncollected
    FILE = File.join(Puppet[:statedir], 'papply_uncollected.json')
    # A former agent may have come from other packages than this Puppet.
    VARDIRS = %w[/opt/puppetlabs/puppet/cache /var/cache/puppet /var/lib/puppet].freeze
    # The parameters that say how far a purge reaches.
    REACH = /\A(purge|recurse|force|ignore|unless_|links|path\z)/.freeze

    # A run with a source may collect anything, so nothing that was known holds after it.
    def self.reset(from_list: false)
      write(from_list ? { fromList: true } : {})
    end

    def self.write(known)
      text = JSON.generate(known)
      return if File.exist?(FILE) && File.binread(FILE) == text.b

      Puppet::FileSystem.replace_file(FILE, 0o640) { |file| file.write(text) }
    rescue SystemCallError => e
      # What was known must not outlive a run with a source.
      FileUtils.rm_f(FILE)
      Puppet.warning("papply could not write #{FILE}: #{e.message}")
    end

    def initialize(statefile)
      others = Process.euid.zero? ? VARDIRS.map { |dir| "#{dir}/state/state.yaml" } : []
      @states = [statefile, *others].flat_map { |file| [file, "#{file}.bad"] }.select { |file| File.file?(file) }
      known = read
      # When Puppet last ran here and may have had a source. It is 0 if it never did.
      @since = known.fetch(:since) { @states.map { |file| File.mtime(file).to_f }.max || 0 }
      @types = known.fetch(:types, [])
      @purges = known.fetch(:purges, [])
      @from_list = known.fetch(:fromList, false)
    end

    # Whether the last real run collected from the node list.
    def from_list?
      @from_list
    end

    def never_collected?
      @since.zero?
    end

    def reassuring?
      never_collected? || @purges.any?
    end

    # Whether a file may be from before. Puppet's state cannot rule that out: it goes by titles, and is pruned.
    def from_before?(path)
      @names ||= @states.map { |file| File.binread(file) }.join.scan(%r{/([^/\n]+?)/*\]}).flatten.to_set
      File.lstat(path).mtime.to_f <= @since || @names.include?(File.basename(path).b)
    end

    def type?(type)
      @types.include?(type)
    end

    def purge?(purge)
      @purges.include?(key_of(purge))
    end

    def add_types(types)
      @types |= types
    end

    # Those that Puppet got to within `period`, and did not skip.
    def add_purges(purges, period)
      applied = purges.select { |purge| period.cover?(Puppet::Util::Storage.cache(purge)[:checked].to_f) }
      @purges |= applied.map { |purge| key_of(purge) }
    end

    def save
      Uncollected.write(since: @since, types: @types, purges: @purges)
    end

    private

    def read
      known = File.exist?(FILE) && JSON.parse(File.read(FILE, encoding: 'UTF-8'), symbolize_names: true)
      known.is_a?(Hash) ? known : {}
    rescue JSON::ParserError
      Puppet.warning("#{FILE} is damaged, so papply starts it again.")
      {}
    end

    def key_of(purge)
      reach = purge.parameters.filter_map { |name, given| "#{name}=#{given.value}" if name.match?(REACH) }
      [Secrets.hide_titles(purge.ref), *Secrets.hide(reach.sort)].map { |part| part.b.dump[1..-2] }.join(' ')
    end
  end
end
