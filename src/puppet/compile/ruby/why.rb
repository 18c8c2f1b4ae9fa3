# The question "why". See ../why.ts for the answer.
require_relative 'catalog'

module Papply
  class Why < Catalog
    def initialize(node, arguments)
      @lineage = Lineage.new
      super(node)
      @type, @title = arguments.values_at('type', 'title')
      @redactor = Redactor.new(arguments['reveal'])
      @finder = Finder.new(@catalog)
      @notifications = Notifications.new(@catalog)
    end

    def answer
      matches = @finder.find(@type, @title).map { |match| describe_match(match) }
      missed = matches.empty?
      @redactor.texts_of({ matches: matches, names: missed ? names : [], unrealized: (unrealized if missed), gaps: Gaps.all })
    end

    private

    def describe_match(match)
      resource = match.resource
      whole = Concat.file_of(resource, @concat_files) if resource.type == 'Concat_fragment'
      chain = @lineage.chain(resource)
      exporter = NodeList.exporters.values_at(resource.ref, *chain.map { |step| step[:resource] }).compact.first
      {
        **location(resource), matchedBy: match.by.to_sym, source: match.source, exported: resource.exported? || false,
        exportedBy: exporter, chain: chain, parameters: parameters(resource), fragments: fragments(resource),
        notifies: @notifications.sent_by(resource, *[whole].compact), notifiedBy: @notifications.received_by(resource)
      }
    end

    def location(resource)
      declared = resource.file || !resource.class? ? resource : resource.resource_type || resource
      { resource: Values.text(resource.ref), file: declared.file, line: declared.line }
    end

    def parameters(resource)
      secret = hidden(resource)
      names = resource.keys.reject { |name| resource[name].nil? }
      names.to_h { |name| [name, secret.include?(name) ? @redactor.hide(resource[name]) : @redactor.of(resource[name])] }
    end

    # Each by the concat::fragment that declares it, which is the one in the site's code.
    def fragments(file)
      own = @resources.select { |each| each.type == 'Concat_fragment' && Concat.file_of(each, @concat_files).equal?(file) }
      own.map { |fragment| location(@catalog.resource('Concat::Fragment', fragment.title) || fragment) }
    end

    def names
      @resources.map { |resource| { type: resource.type, title: Values.text(resource.title), paths: @finder.paths_of(resource) } }
    end

    # A virtual resource is in the compiler's catalog, but not in the one that is applied.
    def unrealized
      match = Finder.new(@lineage.catalog).find(@type, @title).find { |each| each.resource.virtual? }
      location(match.resource) if match
    end
  end

  QUESTIONS['why'] = ->(node, arguments) { Why.new(node, arguments).answer }
end
