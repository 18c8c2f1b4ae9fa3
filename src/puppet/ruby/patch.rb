# The guard that every change to Puppet or Facter goes through. A patch says what it relies on, and is made whole or
# not at all:
#
#   Papply::Patch.required 'stop between two resources' do
#     require 'puppet/transaction'
#     calls Puppet::Transaction, catalog: 0
#     override Puppet::Transaction do
#       def stop_processing?(*) ... end
#     end
#   end
#
# Name a new file in ../workspace.ts, under the tasks that need it.
# What every run has, with --stock too, may rely only on public methods.

# The launcher starts with a copy of this file.
return if defined?(Papply::Patch)

module Papply
  class Patch
    Mismatch = Class.new(StandardError)
    # A missing library or constant is a mismatch too.
    ERRORS = [StandardError, ScriptError].freeze

    class << self
      # Without it, a run would do the wrong thing. So Puppet ends here, and leaves papply the reason.
      def required(purpose, &definition)
        new(definition) do |error|
          File.write(Workspace.path('unsupported'), explain(purpose, error))
          exit 1
        end
      end

      # Without it, a run says less.
      def optional(purpose, &definition)
        new(definition) { |error| Puppet.warning("#{explain(purpose, error)} It continues without that.") }
      end

      # Without it, a run takes longer.
      def speed(&definition)
        new(definition) { nil }
      end

      private

      def explain(purpose, error)
        # A NameError's message would print the whole object, and any secret in it.
        reason = error.is_a?(NameError) ? "#{error.name} is gone" : error.message[/.*/]
        "papply cannot #{purpose} with Puppet #{Puppet.version}: #{reason}."
      end
    end

    def initialize(definition, &on_error)
      @on_error = on_error
      @overrides = []
      @active = true
      attempt do
        instance_eval(&definition)
        @overrides.each { |target, methods| put_in_front(target, methods) }
      end
    end

    def active?
      @active
    end

    # For the work of an optional patch. The first error there ends the patch, and not what Puppet is doing.
    def attempt
      yield if @active
    rescue *ERRORS => e
      @active = false
      @on_error.call(e)
      nil
    end

    private

    # Each method must exist, and take what Puppet's takes: a final `*` lets Puppet add parameters.
    # Those that are named papply_… are new.
    def override(target, &definitions)
      methods = Module.new(&definitions)
      (methods.instance_methods + methods.private_instance_methods).grep_v(/\Apapply_/).each do |name|
        ours = methods.instance_method(name)
        expect fits?(ours, method_of(target, name)), "#{label(target, name)} takes other arguments"
        methods.send(:ruby2_keywords, name) if ours.parameters.assoc(:rest)
        methods.send(:private, name) if target.private_method_defined?(name)
      end
      @overrides << [target, methods]
    end

    def put_in_front(target, methods)
      target.prepend(methods)
      return if target.is_a?(Class) || RUBY_VERSION.to_i >= 3

      # In Ruby 2, that does not reach the classes that have included the module already. Their subclasses inherit it.
      users = ObjectSpace.each_object(Class).select { |each| target > each }
      users.each { |each| each.include(methods) unless users.include?(each.superclass) }
    end

    # The public methods that the patch calls, each with the number of arguments that it passes.
    def calls(target, argument_counts)
      argument_counts.each do |name, count|
        expect arguments(method_of(target, name)).cover?(count), "#{label(target, name)} takes other arguments"
        expect name == :initialize || target.public_method_defined?(name), "#{label(target, name)} is private"
      end
    end

    # For a patch that relies on what a method does: the text of the file that defines it.
    def source_of(target, name)
      File.read(method_of(target, name).source_location.first, encoding: 'UTF-8')
    end

    def expect(condition, otherwise = 'its code has changed')
      raise Mismatch, otherwise unless condition
    end

    def method_of(target, name)
      expect target.method_defined?(name) || target.private_method_defined?(name), "#{label(target, name)} is gone"
      target.instance_method(name)
    end

    # Whether ours takes every call that theirs does, and theirs has every parameter that ours names.
    def fits?(ours, theirs)
      named = ours.parameters.count { |kind, _| %i[req opt].include?(kind) }
      arguments(ours).cover?(arguments(theirs)) && named <= arguments(theirs).end
    end

    # How many arguments a method takes. Keywords count as one.
    def arguments(method)
      kinds = method.parameters.map(&:first)
      least = kinds.count(:req) + (kinds.include?(:keyreq) ? 1 : 0)
      most = kinds.count(:req) + kinds.count(:opt) + ((kinds & %i[keyreq key keyrest]).empty? ? 0 : 1)
      least..(kinds.include?(:rest) ? Float::INFINITY : most)
    end

    def label(target, name)
      target.singleton_class? ? "#{target.inspect[/[A-Z]\w*(::\w+)+|Facter|Puppet/]}.#{name}" : "#{target}##{name}"
    end
  end
end
