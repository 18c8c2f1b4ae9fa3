# What the tweaks keep between runs, in the folder that the first argument names. With an empty one, nothing is kept.
require 'zlib'

module Papply
  module Cache
    DIR = ARGV.first

    class << self
      # What was written with the same stamp. A damaged entry could crash Ruby, hence the checksum.
      def read(name, stamp)
        file = File.join(DIR, name)
        return if DIR.empty? || !File.file?(file)

        header, _, bytes = File.binread(file).partition("\n")
        bytes if header == "#{stamp} #{Zlib.crc32(bytes)}"
      end

      def write(name, stamp, bytes)
        File.binwrite(File.join(DIR, name), "#{stamp} #{Zlib.crc32(bytes)}\n".b + bytes, perm: 0o600) unless DIR.empty?
      rescue SystemCallError
        # On a disk that takes no writes, the next run does the work again.
        nil
      end

      # A stamp for Puppet's script, this Ruby, and the libraries that were loaded when it was first asked for.
      def libraries
        @libraries ||= begin
          files = [ARGV.last, RbConfig.ruby, *$LOADED_FEATURES].select { |file| File.file?(file) }
          Zlib.crc32([ENV.fetch('RUBYOPT', ''), *files.map { |file| "#{file} #{File.ctime(file).to_f}" }].join("\n"))
        end
      end
    end
  end
end
