# A report processor that leaves papply a short extract. The report itself can be hundreds of megabytes.
require_relative '../../../secrets'
require_relative '../../../workspace'

PAPPLY_DIFF_BYTES = 10_000_000

Puppet::Reports.register_report(:papply) do
  desc 'Writes the outcome of a run where papply reads it.'

  def process
    statuses = resource_statuses.values
    events = statuses.flat_map { |status| status.events.map { |event| [status, event] } }
    listed = papply_listed(events) { |_, event| event.status == 'failure' }
    refreshes = papply_listed(papply_refreshes(statuses)) { |refresh| refresh[:status] == 'failure' }
    diffs = logs.select { |log| log.message.start_with?("\n--- ") }.to_h { |log| [log.source, log.message] }

    File.write(Papply::Workspace.path('extract.json'), JSON.generate(
      noop: noop == true,
      completed: transaction_completed == true,
      failedToGenerate: resources_failed_to_generate == true,
      resources: papply_counts(statuses),
      changes: listed.map { |status, event| papply_change(status, event, diffs) },
      refreshes: refreshes.map { |refresh| papply_refresh(refresh) },
      errors: papply_errors
    ))
  end

  # Without the patch, the report still says what was refreshed, but not why.
  def papply_refreshes(statuses)
    return Papply::Refreshes.seen if defined?(Papply::Refreshes) && Papply::Refreshes::PATCH.active?

    pending = logs.select { |log| log.message.start_with?('Would have triggered ') }.group_by(&:source)
    statuses.filter_map do |status|
      results = { 'failure' => status.failed_to_restart, 'success' => status.restarted, 'noop' => pending.key?(papply_path(status)) }
      { resource: status.resource, status: results.key(true), triggers: [] } if results.value?(true)
    end
  end

  # How the log names a resource.
  def papply_path(status)
    "/#{status.containment_path.join('/')}"
  end

  # The first say what failed, and the last what ended the run.
  def papply_errors
    errors = logs.select { |log| log.level == :err }
    (errors.first(15) | errors.last(5)).map { |log| papply_text(log.message) }
  end

  # Where there are too many to list, failures come first.
  def papply_listed(items, &failed)
    items.size > 5000 ? items.partition(&failed).flatten(1).first(5000) : items
  end

  def papply_counts(statuses)
    {
      total: statuses.size,
      changed: statuses.count { |status| status.changed || status.restarted },
      corrective: statuses.count { |status| status.corrective_change && status.changed },
      pending: statuses.count { |status| status.events.any? { |event| event.status == 'noop' } },
      failed: statuses.count { |status| status.failed || status.failed_to_restart },
      skipped: statuses.count(&:skipped)
    }
  end

  def papply_change(status, event, diffs)
    diff = diffs["#{papply_path(status)}/#{event.property}"]
    {
      resource: papply_text(status.resource),
      **papply_exec(status),
      property: event.property&.to_s,
      status: event.status.to_s,
      message: papply_text(event.message),
      corrective: event.corrective_change == true,
      from: papply_text(event.previous_value),
      to: papply_text(event.desired_value),
      diff: diff && papply_diff(diff)
    }
  end

  def papply_diff(logged)
    @papply_room ||= PAPPLY_DIFF_BYTES
    return '(not shown: this plan has too many diffs)' if @papply_room <= 0

    # The first lines name a temporary file, which differs in every run.
    papply_text(logged.b.split("\n", 4)[3], 200_000).tap { |diff| @papply_room -= diff.bytesize }
  end

  def papply_refresh(refresh)
    resource, *triggers = [refresh[:resource], *refresh[:triggers]].map { |name| Papply::Secrets.unique_name(name) }
    names = { resource: papply_text(resource), triggers: triggers.map { |name| papply_text(name, 500) } }
    refresh.merge(names, papply_exec(resource_statuses[resource]))
  end

  # What it takes to name an Exec without its command.
  def papply_exec(status)
    return {} unless status&.resource_type == 'Exec'

    labelled = defined?(Papply::ExecTitles) && Papply::ExecTitles.labelled.include?(status.resource)
    labelled ? { labelled: true } : { declaredAt: papply_text([status.file, status.line].compact.join(':')) }
  end

  def papply_text(value, limit = 2000)
    text = value.is_a?(Array) ? value.join(', ') : value.to_s
    text.byteslice(0, limit).force_encoding('UTF-8').scrub + (text.bytesize > limit ? '…' : '')
  end
end
