# Follows tweaks.rb. These spare Facter work that gives it nothing new. Every fact is still read afresh in each run.

# Where augparse is missing, the augeas fact loads every lens just to read a version number.
Papply::Patch.speed do
  require 'facter'
  override Facter::Resolvers::Augeas.singleton_class do
    def read_augeas_from_gem
      require 'augeas'
      return super if Gem.loaded_specs['augeas']

      Augeas.open(nil, nil, Augeas::NO_MODL_AUTOLOAD | Augeas::NO_LOAD) { |augeas| augeas.get('/augeas/version') }
    rescue LoadError
      super
    end
  end
end

# With a blocklist, each look-up of a fact compiles a pattern for every pair of a blocked name and a fact.
# A plain name blocks only the facts whose names hold it, so the others are not tried.
Papply::Patch.speed do
  expect source_of(Facter::FactLoader, :construct_reject_lists).include?('/^#{blocked}\..*|^#{blocked}$/')
  override Facter::FactLoader do
    def construct_reject_lists(blocked, facts)
      lists = blocked.map do |name|
        super([name], name.to_s.match?(/\A[\w ]+\z/) ? facts.select { |fact| fact.name.to_s.include?(name.to_s) } : facts)
      end
      [lists.flat_map(&:first), lists.flat_map(&:last)]
    end
  end
end

# These find all their facts in one go, and then run their commands again for each fact that the machine lacks, such as dhcp.
{ 'Linux::Networking' => :retrieve_network_info, 'SELinux' => :retrieve_facts }.each do |name, reader|
  Papply::Patch.speed do
    resolver = Facter::Resolvers.const_get(name).singleton_class
    expect source_of(resolver, reader).match?(/def #{reader}\(fact_name\)(?:(?!fact_name).)*@fact_list\[fact_name\]\s+end/m)
    override resolver do
      # A reset of Facter gives the resolver a new list.
      define_method(reader) { |fact| @papply_filled.equal?(@fact_list) ? @fact_list[fact] : super(fact).tap { @papply_filled = @fact_list } }
    end
  end
end
