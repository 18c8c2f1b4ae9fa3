# Notes which resources are refreshed, and why. Puppet's report names no trigger, and of a no-op refresh it has only a log line.
class Papply::Refreshes
  TRIGGERS_LISTED = 10
  REFRESH_EVENTS = %i[restarted noop_restart].freeze

  # The names of what has notified one resource. Each list is one longer than is shown, to tell that there are more.
  Triggers = Struct.new(:all, :real) do
    def add(more_all, more_real)
      self.all = (all | more_all).first(TRIGGERS_LISTED + 1)
      self.real = (real | more_real).first(TRIGGERS_LISTED + 1)
    end
  end

  def self.seen
    @seen ||= []
  end

  def initialize
    @triggers = Hash.new { |known, resource| known[resource] = Triggers.new([], []) }.compare_by_identity
    @relays = {}.compare_by_identity
  end

  def notified(source, target, events)
    real = events.any? { |event| event.status != 'noop' }
    if @relays[source] && REFRESH_EVENTS.include?(events.first.name)
      @triggers[target].add(@triggers[source].all, real ? @triggers[source].real : [])
    else
      @triggers[target].add([source.ref], real ? [source.ref] : [])
    end
  end

  # Returns the triggers as they are now, since a resource that refreshes itself is about to add its own name.
  def before_refresh(resource)
    @relays[resource] = only_relays?(resource)
    @triggers[resource].dup
  end

  def after_refresh(resource, triggers, status)
    return if @relays[resource] && !status.failed_to_restart

    result = status.failed_to_restart ? 'failure' : status.restarted ? 'success' : 'noop'
    names = result == 'noop' ? triggers.all : triggers.real
    refresh = { resource: resource.ref, status: result, triggers: names.first(TRIGGERS_LISTED) }
    refresh[:moreTriggers] = true if names.size > TRIGGERS_LISTED
    Papply::Refreshes.seen << refresh
  end

  private

  # Whether a refresh does nothing to this resource but pass through it. Whits are the two ends of a class or a defined type.
  def only_relays?(resource)
    case resource.type
    when :whit, :anchor then true
    when :package then resource[:reinstall_on_refresh] != :true || %i[absent purged].include?(resource.should(:ensure))
    when :service then !running?(resource)
    else false
    end
  end

  # In a no-op run, the state that the service would be in by now.
  def running?(service)
    wanted = service.should(:ensure) if service.noop?
    (wanted || service.provider.status) == :running
  rescue StandardError => e
    service.debug("papply cannot tell whether it is running: #{e}")
    true
  end

  PATCH = Papply::Patch.optional 'tell what triggers a refresh' do
    require 'puppet/transaction'

    override Puppet::Transaction::EventManager do
      def queue_events_for_resource(source, target, _callback, events, *)
        PATCH.attempt { papply_refreshes.notified(source, target, events) }
        super
      end

      def process_events(resource, *)
        triggers = PATCH.attempt { papply_refreshes.before_refresh(resource) if to_enum(:queued_events, resource).any? }
        super.tap do
          PATCH.attempt { papply_refreshes.after_refresh(resource, triggers, transaction.resource_status(resource)) } if triggers
        end
      end

      def papply_refreshes
        @papply_refreshes ||= Papply::Refreshes.new
      end
    end
  end
end
