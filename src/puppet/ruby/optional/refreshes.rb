# Notes which resources are refreshed, and why. Puppet's report names no trigger, and of a no-op refresh it has only a log line.
require 'puppet/transaction'

module Puppet::PapplyRefreshes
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

  def initialize(*)
    super
    @papply_triggers = Hash.new { |known, resource| known[resource] = Triggers.new([], []) }.compare_by_identity
    @papply_relays = {}.compare_by_identity
  end

  def queue_events_for_resource(source, target, _callback, events)
    real = events.any? { |event| event.status != 'noop' }
    if @papply_relays[source] && REFRESH_EVENTS.include?(events.first.name)
      relayed = @papply_triggers[source]
      @papply_triggers[target].add(relayed.all, real ? relayed.real : [])
    else
      @papply_triggers[target].add([source.ref], real ? [source.ref] : [])
    end
    super
  end

  private

  def process_callback(resource, callback, events)
    @papply_relays[resource] = papply_only_relays?(resource)
    real = process_callback?(resource, events)
    super.tap do |succeeded|
      failed = real && !succeeded
      next if @papply_relays[resource] && !failed

      papply_note(resource, failed ? 'failure' : real ? 'success' : 'noop')
    end
  end

  def papply_note(resource, status)
    triggers = status == 'noop' ? @papply_triggers[resource].all : @papply_triggers[resource].real
    refresh = { resource: resource.ref, status: status, triggers: triggers.first(TRIGGERS_LISTED) }
    refresh[:moreTriggers] = true if triggers.size > TRIGGERS_LISTED
    Puppet::PapplyRefreshes.seen << refresh
  end

  # Whether a refresh does nothing to this resource but pass through it. Whits are the two ends of a class or a defined type.
  def papply_only_relays?(resource)
    case resource.type
    when :whit, :anchor then true
    when :package then resource[:reinstall_on_refresh] != :true || %i[absent purged].include?(resource.should(:ensure))
    when :service then !papply_running?(resource)
    else false
    end
  end

  # In a no-op run, the state that the service would be in by now.
  def papply_running?(service)
    wanted = service.should(:ensure) if service.noop?
    (wanted || service.provider.status) == :running
  rescue StandardError => e
    service.debug("papply cannot tell whether it is running: #{e}")
    true
  end

  Puppet::Transaction::EventManager.prepend(self)
end
