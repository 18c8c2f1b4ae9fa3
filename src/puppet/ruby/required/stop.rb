# Has Puppet skip the remaining resources once papply asks, as an agent does when it is told to stop. `puppet apply` has no such signal.
Papply::Patch.required 'stop between two resources' do
  require 'puppet/transaction'
  calls Puppet::Transaction, catalog: 0
  calls Puppet::Resource::Catalog, host_config?: 0
  request = Papply::Workspace.path('stop')

  override Puppet::Transaction do
    define_method(:stop_processing?) { |*arguments| super(*arguments) || (catalog.host_config? && File.exist?(request)) }
  end
end
