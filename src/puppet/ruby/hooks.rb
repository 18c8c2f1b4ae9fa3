# What every run has, with --stock too. papply's catalog caches load this, just after Puppet has read its settings.
require_relative 'papply_settings'
require_relative 'papply_noexec'
require_relative 'papply_trusted'
require_relative 'papply_inner_facts'
require_relative 'papply_server'
require_relative 'papply_refreshes'
require_relative 'papply_stop'
require_relative 'papply_strays' if File.exist?(File.expand_path('../../checkout.json', __dir__))
