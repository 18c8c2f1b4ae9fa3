# Takes the code out of a compile error, since it may hold a password. The error's place stays.
module Papply
  module QuotedCode
    PIECES = [
      # The token at which Puppet's parser stopped, unless it is a symbol. After a lost quote, a string is a bare word.
      /(?<=Syntax error) at '[^'\w]*+\w.*?'(?= \((?:file|line): |\z)/m,
      / followed by '.{0,20}?'(?= \((?:file|line): |\z)/m,
      # A value that is not of the type, or not the number, that was wanted.
      /(?<=\]), got '.*?'(?= \((?:file|line): |$)/m,
      /(?<=Illegal number|Not a valid octal number|Not a valid decimal number|Not a valid hex number) '?\d[\w.]*'?/,
      /(?<=The value|The string) '.*?'(?= (cannot be converted|was automatically coerced))/m,
      # Ruby's parsers show lines with a caret below.
      /\n.*\n[ .]*\^~*$/,
      /\n[> ] *\d* \|.*/
    ].freeze

    def self.remove(message)
      PIECES.reduce(message.scrub) { |rest, piece| rest.gsub(piece, '') }
    end
  end
end
