# Has Puppet skip the remaining resources once papply asks, as an agent does when it is told to stop. `puppet apply` has no such signal.
require 'puppet/transaction'

module Puppet::PapplyStop
  REQUEST = File.expand_path('../../stop', __dir__)

  def stop_processing?
    super || (catalog.host_config? && File.exist?(REQUEST))
  end

  Puppet::Transaction.prepend(self)
end
