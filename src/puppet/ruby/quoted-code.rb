# Takes the code out of a compile error, since it may hold a password. The error's place stays.
module Papply
  module QuotedCode
    PIECES = [
      # The token at which Puppet's parser stopped, unless it is a symbol. After a lost quote, a string is a bare word.
      /(?<=Syntax error) at '[^']*\w.*?'(?= \((?:file|line): |\z)/m,
      / followed by '.{0,20}?'(?= \((?:file|line): |\z)/m,
      # A value that is checked against a pattern.
      /(?<=\]), got '.*'(?= \((?:file|line): |$)/,
      # Ruby's parsers show lines with a caret below.
      /\n.*\n[ .]*\^~*$/,
      /\n[> ] *\d* \|.*/
    ].freeze

    def self.remove(message)
      return message unless message.valid_encoding? && message.match?(/syntax ?error|followed by|Pattern\[/i)

      PIECES.reduce(message) { |rest, piece| rest.gsub(piece, '') }
    end
  end
end
