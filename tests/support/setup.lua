-- Busted forgets the modules that a spec loads. Loading kerf here gives all specs one copy of it.
require "kerf"
