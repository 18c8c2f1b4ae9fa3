# The private folder of this Puppet run, through which papply and its Ruby pass files to each other.
require 'json'
require 'socket'

module Papply
  module Workspace
    module_function

    def path(name)
      File.expand_path(name, __dir__)
    end

    def exist?(name)
      File.exist?(path(name))
    end

    def read(name)
      File.read(path(name), encoding: 'UTF-8')
    end

    def json(name, **options)
      JSON.parse(read(name), **options)
    end

    # Puts one question to papply. See ../socket.ts.
    def ask(name, request)
      File.open(path('.')) do |folder|
        UNIXSocket.open("/proc/self/fd/#{folder.fileno}/#{name}") do |socket|
          socket.write(JSON.generate(request))
          socket.close_write
          JSON.parse(socket.read.force_encoding('UTF-8'), max_nesting: false)
        end
      end
    end
  end
end
