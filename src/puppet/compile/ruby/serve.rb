# Answers questions about nodes, one JSON line each way. Each is answered in a fork, so nothing of one node reaches another.
require_relative '../patch'
require_relative '../workspace'
require_relative '../cache'
require_relative '../speed/tweaks'
require_relative '../speed/quick-facts'
require 'puppet/application_support'

module Papply
  JOB = Workspace.json('job.json', symbolize_names: true)
  # By name. Each is called with the node and the question's arguments, and gives what JSON can hold.
  QUESTIONS = {}

  class Server
    def initialize(replies)
      @replies = replies
      @events = Queue.new
      @children = []
    end

    def run
      Thread.new do
        $stdin.each_line { |line| @events << [:start, line] }
        @events << [:stop]
      end
      loop { send(*@events.pop) }
    end

    private

    def start(line)
      reader, writer = IO.pipe
      pid = fork { answer(JSON.parse(line, max_nesting: false), writer) }
      writer.close
      @children << pid
      Thread.new { collect(line[/\d+/], pid, reader) }
    end

    def answer(request, writer)
      $stdin.reopen(File::NULL)
      # The fork ends within seconds, and collecting would copy every page that it shares.
      GC.disable if JOB[:warm]
      log = []
      Puppet::Util::Log.newdestination(Puppet::Test::LogCollector.new(log))
      reply = outcome(request).merge(warnings: log.select { |entry| entry.level == :warning }.map { |entry| Values.text(entry.to_s) })
      reply.update(secrets: Values.secrets, unopened: Unopened.all.uniq, lackedFacts: LegacyFacts.lacked, asks: NodeList.asks)
      json = JSON.generate(reply, max_nesting: false)
      writer.puts Folders.as_on_node(json), JSON.generate(Preload.loaded)
    ensure
      exit!
    end

    def outcome(request)
      Folders.use(request['arguments']['vardir'])
      Node.with_node(request['node']) { |node| { answer: QUESTIONS.fetch(request['question']).call(node, request['arguments']) } }
    rescue Exception => e # A manifest can overflow the stack, and a function can call exit.
      { error: Values.message(e), cause: Cause.of(e) }
    end

    def collect(id, pid, reader)
      in_time = IO.select([reader], nil, nil, JOB[:seconds])
      reply, loaded = reader.each_line.first(2) if in_time
      Process.kill(:KILL, pid)
      status = Process.wait2(pid).last
      reader.close
      why = in_time ? "Puppet's Ruby ended in the middle of the compile (#{status.to_s.sub(/^pid \d+ /, '')})." : "The compile took over #{JOB[:seconds]} s."
      @events << [:finish, id, pid, loaded ? reply : "#{JSON.generate(error: why, cause: in_time ? :crash : :timeout)}\n", loaded]
    end

    def finish(id, pid, reply, loaded)
      @children.delete(pid)
      @replies.write(id, ' ', reply)
      Preload.load_all(JSON.parse(loaded)) if loaded && JOB[:warm]
    end

    def stop
      @children.each do |pid|
        Process.kill(:KILL, pid)
      rescue Errno::ESRCH
        next
      end
      exit!
    end
  end

  def self.start
    # Whatever a module prints must not pass for a reply.
    replies = $stdout.dup.tap { |io| io.sync = true }
    $stdout.reopen($stderr)
    # In CI, the home folder may not be writable.
    Patch.optional("keep Puppet from making folders in your home") { override(Puppet::Settings) { def create_ancestors(*) end } }
    Puppet.initialize_settings(JOB[:args])
    Puppet::ApplicationSupport.push_application_context(Puppet.run_mode)
    Puppet::Util::Log.level = :warning
    require_relative '../load'
    Dir.glob('*.rb', base: __dir__).sort.each { |name| require_relative name unless name == File.basename(__FILE__) }
    Node.within_environment { Server.new(replies).run }
  rescue StandardError, ScriptError => e
    abort e.message
  end
end

Papply.start
