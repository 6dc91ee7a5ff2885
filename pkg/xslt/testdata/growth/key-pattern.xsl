<xsl:stylesheet xmlns:xsl="http://www.w3.org/1999/XSL/Transform" version="2.0">
  <xsl:key name="k" match="b" use="'v'"/>
  <xsl:template match="key('k', 'v')">.</xsl:template>
</xsl:stylesheet>
