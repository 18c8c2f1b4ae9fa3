# Which resources notify which, as the manifests say it with notify, subscribe and ~>.
module Papply
  class Notifications
    def initialize(catalog)
      @catalog = catalog
      @pairs = catalog.resources.flat_map do |resource|
        named(resource, :notify).map { |target| [resource, target] } + named(resource, :subscribe).map { |source| [source, resource] }
      end
    end

    # A change also counts as one of each class and defined type around the resource.
    def sent_by(resource, *stand_ins)
      senders = [resource, *stand_ins].flat_map { |each| with_containers(each) }
      describe(@pairs, senders, resource).map { |other, entry| entry.merge(refreshes: refreshed_in(other)) }
    end

    # A container passes a refresh on to all that it holds, but only some types do anything with it.
    def received_by(resource)
      receivers = resource.builtin_type? && !refreshable?(resource) ? [resource] : with_containers(resource)
      describe(@pairs.map(&:reverse), receivers, resource).map(&:last)
    end

    private

    def named(resource, parameter)
      [resource[parameter]].flatten.compact.filter_map { |reference| @catalog.resource(reference.to_s) }
    end

    def with_containers(resource)
      [resource, *@catalog.adjacent(resource, direction: :in).flat_map { |container| with_containers(container) }]
    end

    def describe(pairs, ends, resource)
      found = ends.flat_map { |own| pairs.select { |near, _| near.equal?(own) } }.uniq { |_, other| other.ref }
      found.map { |own, other| [other, { resource: Values.text(other.ref), through: (Values.text(own.ref) unless own.equal?(resource)) }] }
    end

    def refreshed_in(container)
      @catalog.downstream_from_vertex(container).keys.select { |each| refreshable?(each) }.map { |each| Values.text(each.ref) }
    end

    def refreshable?(resource)
      return resource[:reinstall_on_refresh].to_s == 'true' if resource.type == 'Package'

      resource.builtin_type? && resource.type != 'Anchor' && resource.resource_type.method_defined?(:refresh)
    end
  end
end
