Module.preRun = () => Object.assign(ENV, process.env);
