# Says what a compile leaves out.
require_relative '../node-list'

module Papply
  module Gaps
    NO_SOURCE = 'since PuppetDB is not asked, and no node list with exports is known (see --nodes).'.freeze
    UNCHECKED = 'With this Puppet, papply cannot check where the code and data came from.'.freeze

    def self.noted
      @noted ||= Set.new
    end

    def self.all
      unanswered = (NodeList::JOB[:collects] ? [] : NodeList.asks).map do |ask|
        what = ask[:type] ? "#{ask[:type]} <<| |>> collected nothing" : 'puppetdb_query() gave an empty list'
        "#{what}, #{NO_SOURCE}"
      end
      noted.to_a | unanswered
    end

    noted << UNCHECKED unless Strays::PATCH.active?
  end
end
