# Says what a compile leaves out.
require_relative '../node-list'

module Papply
  module Gaps
    NO_SOURCE = 'since PuppetDB is not asked, and no node list with exports was found.'.freeze

    def self.noted
      unchecked = Strays::PATCH.active? ? [] : ['With this Puppet, papply cannot check where the code and data came from.']
      unanswered = NodeList::JOB[:collects] ? [] : NodeList.asks
      unchecked | unanswered.map { |ask| ask[:type] ? "#{ask[:type]} <<| |>> collected nothing, #{NO_SOURCE}" : "puppetdb_query() gave an empty list, #{NO_SOURCE}" }
    end
  end
end
