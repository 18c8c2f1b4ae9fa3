# The private folder of this Puppet run, through which papply and its Ruby pass files to each other.
require 'json'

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
  end
end
