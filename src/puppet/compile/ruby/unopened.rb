# Where papply has no key to offer, each ENC[AGE,…] becomes a placeholder. The reply lists them, for papply to judge.
require_relative 'placeholders'

module Papply
  module Unopened
    def self.all
      @all ||= []
    end

    def plaintext(request)
      return super if JOB[:opens]

      Unopened.all << request
      Placeholders.secret(request[:text], 'papply')
    end

    Encrypted.singleton_class.prepend(self)
  end
end
