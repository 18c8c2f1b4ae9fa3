# Who declared what. A catalog says only which class contains a resource, and not who included that class.
module Papply
  class Lineage
    Mention = Struct.new(:by, :how, :file, :line)

    # Follows the next compile.
    def initialize
      @mentions = Hash.new { |all, name| all[name] = [] }
      lineage = self
      Patch.required 'tell who included a class' do
        # `note` knows a class of the classifier's by this caller.
        method_of Puppet::Parser::Compiler, :evaluate_node_classes
        override Puppet::Parser::Compiler do
          define_method(:compile) do |*arguments, &block|
            lineage.catalog = catalog
            super(*arguments, &block)
          end
          define_method(:evaluate_classes) do |classes, scope, *rest|
            lineage.note(classes.is_a?(Hash) ? classes.keys : classes, scope, caller_locations(1, 1).first.base_label)
            super(classes, scope, *rest)
          end
        end
      end
    end

    # The compiler's own, whose resources know their scopes. It also has the virtual ones.
    attr_accessor :catalog

    def note(names, scope, caller)
      how = { 'evaluate_node_classes' => 'classifier', 'contain' => 'contain', 'require_impl' => 'require' }.fetch(caller, 'include')
      mention = Mention.new(scope.resource, how, *Puppet::Pops::PuppetStack.top_of_stack)
      names.each { |name| @mentions[name.to_s.downcase.delete_prefix('::')] << mention }
    end

    # The node block, classes and defined types that lead to a resource, outermost first. A class ends its own chain.
    def chain(described)
      resource = catalog.resource(described.type, described.title)
      resource = origin(resource).by unless resource.class?
      steps = []
      while resource && !main?(resource) && steps.none? { |step| step[:resource] == resource.ref }
        first = origin(resource)
        steps.unshift(step(resource, first))
        resource = first.by
      end
      steps
    end

    private

    def main?(resource)
      resource.class? && resource.title.to_s.casecmp?('main')
    end

    def origin(resource)
      declarer = resource.scope.resource
      return Mention.new(nil, 'node', resource.source.file, resource.source.line) if resource.type == 'Node'
      return Mention.new(declarer, 'declare', resource.file, resource.line) if resource.file || !resource.class?

      own = mentions(resource).find { |mention| mention.by.equal?(declarer) }
      own&.how == 'classifier' ? Mention.new(nil, own.how) : own || heir_of(resource) || Mention.new(declarer, 'include')
    end

    def mentions(resource)
      resource.class? ? @mentions[resource.title.downcase] : []
    end

    def heir_of(resource)
      heir = catalog.resources.find { |each| each.class? && each.resource_type&.parent&.delete_prefix('::')&.casecmp?(resource.title) }
      Mention.new(heir, 'inherits', heir.resource_type.file, heir.resource_type.line) if heir
    end

    def step(resource, first)
      others = mentions(resource).map { |mention| mention.how == 'classifier' ? 'the classifier' : name_of(mention.by) }.uniq
      own = first.by ? name_of(first.by) : 'the classifier'
      { resource: resource.ref, name: name_of(resource), how: first.how.to_sym, file: first.file, line: first.line, alsoBy: others - [own] }
    end

    def name_of(resource)
      return 'the main manifest' if main?(resource)
      return resource.title.downcase if resource.class?
      return Values.text(resource.ref) unless resource.type == 'Node'

      "node #{resource.source.name_is_regex? ? resource.source.instance_variable_get(:@name).inspect : resource.title}"
    end
  end
end
