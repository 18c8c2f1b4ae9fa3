# frozen_string_literal: true

# Makes a gem source in the folder that it is given, with r10k and hiera-eyaml from Debian's packages.
require 'fileutils'
require 'rubygems/package'
require 'tmpdir'
require 'zlib'

SOURCE = ARGV.fetch(0)
FileUtils.mkdir_p(["#{SOURCE}/gems", "#{SOURCE}/quick/Marshal.4.8"])

# The block puts the gem's files into the working directory.
def publish(name, version)
  spec = Gem::Specification.new(name, version)
  Dir.mktmpdir do |dir|
    Dir.chdir(dir) do
      yield spec if block_given?
      spec.files = Dir['**/*'].select { |path| File.file?(path) }
      FileUtils.mv(Gem::Package.build(spec, true), "#{SOURCE}/gems")
    end
  end
  File.binwrite("#{SOURCE}/quick/Marshal.4.8/#{spec.full_name}.gemspec.rz", Zlib.deflate(Marshal.dump(spec)))
  [name, spec.version, 'ruby']
end

def repack(name, program)
  publish(name, Gem::Specification.find_by_name(name).version) do |spec|
    IO.popen(['dpkg', '--listfiles', name], &:read).split("\n").select { |path| File.file?(path) }.each do |path|
      inside = path.sub('/usr/lib/ruby/vendor_ruby/', 'lib/').sub(%r{.*/gems/[^/]+/}, '').sub('/usr/bin/', 'bin/')
      next if inside.start_with?('/')

      FileUtils.mkdir_p(File.dirname(inside))
      FileUtils.cp(path, inside)
    end
    spec.executables = [program]
    spec.add_dependency('json')
    spec.add_dependency('choosy')
  end
end

gems = [
  repack('r10k', 'r10k'),
  repack('hiera-eyaml', 'eyaml'),
  # As in the public source, one dependency has left this Ruby behind, and the newest of another needs a compiler.
  publish('choosy', '1.0'),
  publish('choosy', '2.0') { |spec| spec.required_ruby_version = '>= 99' },
  publish('json', '99.0') do |spec|
    File.write('extconf.rb', 'abort "no compiler"')
    spec.extensions = ['extconf.rb']
  end
]
{ specs: gems, latest_specs: gems, prerelease_specs: [] }.each do |name, list|
  File.binwrite("#{SOURCE}/#{name}.4.8.gz", Zlib.gzip(Marshal.dump(list)))
end
